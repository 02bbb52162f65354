"""What Windows does differently, with its errors injected, and what a long-lived child process must let go of."""

import errno
import gc
import locale
import os
import runpy
import sys
import weakref
from pathlib import Path

import pytest

from support.results import write_variant
from temporalbone.errors import explain
from temporalbone.export.exporting import export_ears
from temporalbone.options import Options
from temporalbone.support import files
from temporalbone.worker import serving
from temporalbone.worker.memory import Memory
from temporalbone.worker.requests import Judge


def windows_error(code, text, kind=OSError):
    error = kind(errno.EACCES if kind is PermissionError else errno.EINVAL, text)
    error.winerror = code
    return error


def test_a_finished_file_outlasts_a_virus_scanners_lock_and_a_true_refusal_is_prompt(tmp_path, monkeypatch):
    errors, pauses, replace = [windows_error(32, "in use", PermissionError)] * 3, [], Path.replace

    def locked(path, target):
        if errors:
            raise errors.pop()
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", locked)
    monkeypatch.setattr(files.time, "sleep", pauses.append)
    with files.replacing(tmp_path / "weights") as path:
        path.write_text("all of it")
    assert (tmp_path / "weights").read_text() == "all of it"

    errors.append(PermissionError(errno.EACCES, "not yours"))
    with pytest.raises(PermissionError):
        files.move(tmp_path / "weights", tmp_path / "other")
    assert len(pauses) == 3


def test_the_child_waits_for_a_letter_that_a_virus_scanner_holds(tmp_path, monkeypatch, capsys):
    (tmp_path / serving.NEXT).write_bytes(os.fsencode(tmp_path))
    errors, unlink = [PermissionError()] * 2, Path.unlink

    def locked(path):
        if errors:
            raise errors.pop()
        unlink(path)

    monkeypatch.setattr(Path, "unlink", locked)
    assert next(serving._folders(tmp_path)) == tmp_path
    assert not (tmp_path / serving.NEXT).exists()


@pytest.mark.slow
def test_nothing_is_moved_out_of_a_folder_that_only_its_creator_may_read(result, batch, sample, tmp_path, monkeypatch):
    """On Windows it would take that folder's permissions with it."""
    modes, replace = [], Path.replace

    def watched(path, target):
        modes.extend(each.stat().st_mode & 0o777 for each in path.parents if tmp_path in each.parents)
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", watched)
    batch.run(write_variant(sample, tmp_path / "scan.nrrd", 1))
    export_ears([result.ears["left"]], "cardinalsim", tmp_path / "export")
    assert set(modes) == {(tmp_path / "export").stat().st_mode & 0o777}


def test_on_windows_itk_is_given_a_utf_8_locale(monkeypatch):
    asked = []
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(locale, "setlocale", lambda *given: asked.append(given))
    monkeypatch.delitem(sys.modules, "temporalbone.imaging.itk")
    runpy.run_module("temporalbone.imaging.itk")
    assert asked == [(locale.LC_CTYPE, ".UTF-8")]


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        (windows_error(1114, r'Initialization failed. Error loading "C:\Users\Müller\c10.dll"'), "Visual C++"),
        (ImportError("DLL load failed while importing _C", name="_C"), "Visual C++"),
        (windows_error(1455, "The paging file is too small. Error loading cudnn.dll"), "free memory"),
        (PermissionError(errno.EACCES, "Permission denied", "Müller.nrrd"), "permissions"),
        (OSError(errno.ENOSPC, "No space left on device"), "free space"),
    ],
)
def test_a_system_error_gets_its_own_advice_and_names_no_file(error, advice):
    assert advice in explain(error)
    assert ("free space" in explain(error)) == (advice == "free space")
    assert "Müller" not in explain(error)


def test_the_child_frees_a_segmenter_that_it_has_replaced(tmp_path, monkeypatch, capsys):
    memory, made = Memory(), []

    def run(request, folder):
        made.append(weakref.ref(memory.segmenter(Options(device="cpu", side=("left", "right")[len(made)]))))

    Judge().save(tmp_path, Path.cwd())
    monkeypatch.setattr(serving, "_folders", lambda mailbox: [tmp_path] * 2)
    monkeypatch.setattr(serving, "tune_process", lambda: None)
    monkeypatch.setattr(serving.faulthandler, "enable", lambda: None)
    monkeypatch.setattr(serving.tempfile, "tempdir", None)
    monkeypatch.setenv("TMPDIR", "")
    serving.serve(tmp_path, run)
    gc.collect()
    assert [each() is None for each in made] == [True, False]
