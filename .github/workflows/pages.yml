# Publishes the pad on GitHub Pages. First choose "GitHub Actions" in Settings > Pages > Source.
name: Pages

on:
  workflow_dispatch:
    inputs:
      network:
        description: A saved network in the repository, such as mine.npz (empty for the pretrained one)
        type: string

permissions:
  contents: read

concurrency: pages

jobs:
  build:
    runs-on: ubuntu-latest # it has npm, which downloads Pyodide
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install ".[site]"
      - run: mnistlib export site _site ${NETWORK:+--network "$NETWORK"}
        env:
          NETWORK: ${{ inputs.network }}
      - uses: actions/upload-pages-artifact@v3

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
