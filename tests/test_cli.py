"""The `mnistlib` command."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import mnistlib as ml
from mnistlib.cli import main
from tests.data.writers import format_csv, save_images, sort_by_label, to_rows, write_file


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, mnist):
    monkeypatch.chdir(tmp_path)
    np.savez("data.npz", x=mnist[1].images[:500], y=mnist[1].labels[:500])
    return lambda line: (main(line.split()), *capsys.readouterr())


def test_train_evaluate_predict_and_show(run, tmp_path):
    assert run("train decay --data data.npz --seed 3 -o net.npz")[0] == 0
    expected, _ = ml.RECIPES["decay"].run(ml.load_dataset("data.npz"), seed=3, progress=False)
    assert np.array_equal(ml.load_network("net.npz").parameters, expected.parameters)
    assert run("evaluate data.npz --network net.npz")[1].startswith("accuracy 100.00% (500 of 500)")
    lines = run("predict data.npz")[1].splitlines()
    assert len(lines) == 500 and lines[1].startswith("data.npz:1\t2\t")
    assert run("show data.npz -i 2")[1].startswith("image 2, label 1\n")


def test_predict_normalises_an_image_file(run, mnist):
    corner = np.pad(mnist[1].images[0], [(0, 30), (30, 0)])
    Image.fromarray(corner).save("seven.png")
    assert run("predict seven.png")[1].startswith("seven.png\t7\t")


def test_commands_preprocess_images_alike(run, tmp_path, mnist):
    data = sort_by_label(mnist[1][:12])
    data.images[::2] = np.roll(data.images[::2], (3, 3), axis=(1, 2))
    save_images(tmp_path / "set", data)
    rows = run("predict set")[1].splitlines()
    assert [row.split("\t")[1] for row in rows] == list(map(str, data.labels))
    assert run("evaluate set")[1].startswith("accuracy 100.00%")
    for index, row in enumerate(rows[:4]):
        path = row.split("\t")[0]
        assert run(f"predict {path}")[1] == f"{row}\n"
        assert run(f"show {path}")[1].splitlines()[1:] == run(f"show set -i {index}")[1].splitlines()[1:]


def test_predict_reads_numbers(run, mnist):
    Image.fromarray(255 - np.hstack(mnist[1].images[[3, 4, 1]])).resize((252, 84)).save("number.png")
    assert run("predict --number number.png")[1].startswith("number.png\t042\t")
    assert run("predict number.png")[1].endswith("\tnot sure: several digits; use --number\n")


@pytest.mark.parametrize("arguments", ["set", "--number set", "set/a.png set/b.png set/c.png set/d/e.png"])
def test_an_invalid_image_does_not_prevent_the_other_rows(run, tmp_path, mnist, arguments):
    write_file(tmp_path / "set/a.png", b"\x89PNG and no more")
    Image.new("L", (28, 28), 255).save("set/b.png")
    (tmp_path / "set/d").mkdir()
    for name, image in zip(["c", "d/e"], mnist[1].images, strict=False):
        Image.fromarray(255 - image).resize((84, 84)).save(f"set/{name}.png")
    code, output, error = run(f"predict {arguments}")
    assert code == 1
    assert [row.split("\t")[:2] for row in output.splitlines()] == [["set/c.png", "7"], ["set/d/e.png", "2"]]
    assert [line.split(": ")[1] for line in error.splitlines()] == ["set/a.png", "set/b.png"]


@pytest.mark.parametrize(
    ("name", "cell"), [("=1+1", "'=1+1"), ("@A1", "'@A1"), ("-1+1", "'-1+1"), ("-1", "-1")]
)
def test_names_never_become_formulas(run, tmp_path, mnist, name, cell):
    data = ml.Dataset(mnist[1].images[:2], [0, 1], class_names=[name, "other"])
    net = ml.mlp([784, 2])
    ml.fit(net, data, epochs=20, progress=False)
    net.save("net.npz")
    save_images(tmp_path / "set", data, data.class_names)
    Image.fromarray(data.images[0]).save("=1+1.png")
    assert run("predict =1+1.png --network net.npz")[1].split("\t")[:2] == ["'=1+1.png", cell]
    assert run("evaluate set --network net.npz")[1].splitlines()[2].split()[0] == cell


def test_a_colour_network_gets_colour(run, tmp_path, mnist):
    labels = np.arange(200) % 2
    images = mnist[1].images[:200, ..., None] * np.eye(3, dtype=np.uint8)[labels, None, None]  # red or green
    save_images(tmp_path / "set", ml.Dataset(images, labels), ["red", "green"])
    assert run("train decay --data set --colour -o net.npz")[0] == 0
    assert ml.load_network("net.npz").image_shape == (28, 28, 3)
    assert run("evaluate set --network net.npz")[1].startswith("accuracy 100.00%")
    assert run("predict set/green/1.png --network net.npz")[1].split("\t")[1] == "green"
    assert run("show set --network net.npz")[1].startswith("image 0, label green\n")


def test_evaluate_rejects_transposed_images(run, mnist):
    np.savez("a.npz", x=mnist[1].images[:50].swapaxes(1, 2), y=mnist[1].labels[:50])
    code, output, error = run("evaluate a.npz")
    assert (code, output) == (1, "") and "transpose" in error
    assert run("evaluate a.npz --no-check-input")[0] == 0
    assert run("evaluate a.npz --transpose")[1].startswith("accuracy 100.00%")


def test_data_options_are_flags(run, tmp_path, mnist):
    data = mnist[1][:12]
    rows = to_rows(ml.Dataset((255 - data.images.swapaxes(1, 2)) // 15, data.labels))
    write_file(tmp_path / "a.csv", format_csv(row[1:] + row[:1] for row in rows))
    line = "evaluate a.csv --transpose"
    for flag in ("--label-column=last", "--max-value=17", "--normalise"):
        code, _, error = run(line)
        assert code == 1 and flag.split("=")[0] in error
        line += f" {flag}"
    assert run(line)[1].startswith("accuracy 100.00%")
    assert run(line.replace("--normalise", "--no-check-input"))[0] == 0


def test_train_keeps_a_file_that_appears_during_training(run, tmp_path, monkeypatch):
    run_recipe = ml.Recipe.run

    def create_file_and_train(*arguments):
        (tmp_path / "net.npz").write_text("other")
        return run_recipe(*arguments)

    monkeypatch.setattr(ml.Recipe, "run", create_file_and_train)
    code, _, error = run("train one-pass --data data.npz -o net.npz")
    assert code == 1 and "net-2.npz" in error and (tmp_path / "net.npz").read_text() == "other"
    assert ml.load_network("net-2.npz").classes == 10


def test_interrupted_training_is_saved_under_another_name(run, monkeypatch):
    def interrupt(recipe, data, seed, synthetic):
        assert synthetic is False
        raise ml.TrainingInterrupted(ml.mlp([4, 2]), ml.History())

    monkeypatch.setattr(ml.Recipe, "run", interrupt)
    code, output, _ = run("train best --no-synthetic --data data.npz")
    assert (code, output) == (130, "saved best-interrupted-at-step-0.npz\n")


def test_out_of_memory_is_one_line(run, monkeypatch):
    monkeypatch.setattr("mnistlib.cli.read_dataset", lambda *arguments: np.empty(2**60, np.uint8))
    assert run("show") == (1, "", "mnistlib: out of memory; use fewer or smaller images\n")


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no control characters in file names")
def test_any_file_name_gives_one_row(tmp_path, mnist):
    Image.fromarray(mnist[1].images[0]).save(tmp_path / "a\tb\n七.png")
    command, environment = (
        [sys.executable, "-m", "mnistlib", "predict", tmp_path],
        {"PYTHONIOENCODING": "cp1252"},
    )
    output = subprocess.check_output(command, env=os.environ | environment, text=True)
    assert output.count("\n") == 1 and output.split("\t")[:2] == [rf"{tmp_path}/a\tb\n\u4e03.png", "7"]


def test_a_closed_pipe_is_not_an_error():
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    command = [sys.executable, "-m", "mnistlib", "show", "--split", "test"]
    result = subprocess.run(command, stdout=write_descriptor, stderr=subprocess.PIPE)
    os.close(write_descriptor)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("line", "directory", "options"),
    [
        ("--browser firefox", None, ["--browser=firefox"]),
        (
            "--ip 127.0.0.1 --no-browser course --port 8890",
            "course",
            ["--ip=127.0.0.1", "--no-browser", "--port=8890"],
        ),
    ],
)
def test_lab_passes_options_with_their_values(run, monkeypatch, line, directory, options):
    calls = []
    monkeypatch.setattr(
        "mnistlib.course.open_course", lambda path, rest: calls.append((path and str(path), rest))
    )
    run(f"lab {line}")
    assert calls == [(directory, options)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train -o data.npz", "data.npz already exists"),
        ("train best -o nowhere/net.npz", "does not exist"),
        ("train --epochs 0", "epochs"),
        ("train quick --synthetic", "only to the recipe best"),
        ("train --seed -1", "seed"),
        ("evaluate missing.csv", "missing.csv: no such file"),
        ("evaluate --network data.npz", "data.npz: this is not a network"),
        ("predict missing.png", "missing.png"),
        ("show data.npz -i 500", "0 to 499"),
        ("show --split nonsense", "'test', 'train'"),
    ],
)
def test_errors_are_one_line(run, line, message):
    code, out, error = run(line)
    assert (code, out, error.count("\n")) == (1, "", 1) and message in error


@pytest.mark.parametrize("command", ["", "lab", "train", "evaluate", "predict", "show"])
def test_help(run, capsys, command):
    with pytest.raises(SystemExit, match="0"):
        run(f"{command} --help")
    assert capsys.readouterr().out.startswith(f"usage: mnistlib {command}")
