"""A `qt` module over PySide6 that keeps PythonQt's rules, so that code which works only with PySide fails here."""

import enum
import inspect
import re
import types
from pathlib import Path

import numpy as np
import slicer
from PySide6 import QtCore, QtGui, QtWidgets

slot_errors = []
"""PythonQt prints these and carries on. Here they fail the test."""


def wrap(value):
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, list):
        return [wrap(item) for item in value]
    return Proxy(value) if type(value).__module__.startswith(("PySide6", "support.host")) else value


def unwrap(value):
    if isinstance(value, np.generic):
        raise ValueError("PythonQt does not convert numpy numbers")
    return object.__getattribute__(value, "target") if isinstance(value, Proxy) else value


def _is_property(target, name):
    return isinstance(target, QtCore.QObject) and target.metaObject().indexOfProperty(name) >= 0


def call_slot(slot, arguments):
    """Surplus arguments are dropped, defaulted parameters are filled, and exceptions are swallowed."""
    try:
        parameters = inspect.signature(slot).parameters.values()
        count = len(arguments) if any(p.kind is p.VAR_POSITIONAL for p in parameters) else len(parameters)
        slot(*map(wrap, arguments[:count]))
    except Exception as error:
        slot_errors.append(error)


class Proxy:
    def __init__(self, target):
        object.__setattr__(self, "target", target)

    def __getattr__(self, name):
        target = unwrap(self)
        name = "objectName" if name == "name" else name
        if _is_property(target, name):
            return wrap(target.property(name))
        method = getattr(target, name)
        return lambda *arguments: wrap(method(*map(unwrap, arguments)))

    def __setattr__(self, name, value):
        if not _is_property(unwrap(self), name):
            raise AttributeError(f"'{name}' is no property, and PythonQt allows no new attributes")
        if not unwrap(self).setProperty(name, unwrap(value)):
            raise ValueError(f"'{name}' cannot be set to {value!r}")

    def connect(self, signature, slot):
        target, (name, kinds) = unwrap(self), re.fullmatch(r"(\w+)\((.*)\)", signature).groups()
        if signature in getattr(target, "slots", {}):
            target.slots[signature].append(slot)
        elif target.metaObject().indexOfSignal(signature) >= 0:
            count, signal = len(kinds.split(",")) if kinds else 0, getattr(target, name)
            signal = signal[bool] if signature == "clicked(bool)" else signal
            signal.connect(
                [lambda: call_slot(slot, ()), lambda a: call_slot(slot, (a,)), lambda a, b: call_slot(slot, (a, b))][
                    count
                ]
            )
        else:
            slot_errors.append(LookupError(f"no signal {signature}"))
            return False
        return True

    def disconnect(self, signature):
        getattr(unwrap(self), signature.partition("(")[0]).disconnect()
        return True


class Class:
    """Constructors take no keywords, and enums are numbers."""

    def __init__(self, real):
        self.real = real

    def __call__(self, *arguments):
        return Proxy(self.real(*map(unwrap, arguments)))

    def __getattr__(self, name):
        found = getattr(self.real, name)
        return wrap(found) if isinstance(found, enum.Enum) else lambda *a: wrap(found(*map(unwrap, a)))


class File(QtCore.QFile):
    def open(self, mode):
        return super().open(QtCore.QIODevice.OpenModeFlag(mode))


class StandardPaths:
    """The host's own data folder, so that no test touches the user's."""

    GenericDataLocation = "data"

    @staticmethod
    def writableLocation(kind):
        return str(Path(slicer.app.slicerUserSettingsFilePath).parent / kind)


def module(**replaced):
    qt = types.ModuleType("qt")

    def find(name):
        for source in (QtCore, QtGui, QtWidgets):
            if name.startswith("Q") and isinstance(getattr(source, name, None), type):
                return Class(getattr(source, name))
        raise AttributeError(name)

    qt.__getattr__ = find
    vars(qt).update({name: Class(real) for name, real in ({"QFile": File} | replaced).items()})
    qt.QStandardPaths = StandardPaths
    return qt
