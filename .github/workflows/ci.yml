name: CI

on:
  push:
  pull_request:
  schedule:
    - cron: "17 5 * * 1" # weekly, with the newest releases of the dependencies

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    env:
      UV_PYTHON: ${{ matrix.python }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python run.py --refresh-versions
        if: github.event_name == 'schedule'
      - run: bash .ci/run
