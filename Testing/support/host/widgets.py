"""Stand-ins for the CTK and qMRML widgets that the panel uses, and a loader that makes them."""

from xml.etree import ElementTree

from PySide6 import QtCore, QtGui, QtUiTools, QtWidgets

from .pythonqt import call_slot


def _stored(kind, name, default, changed=lambda self: None):
    def write(self, value):
        vars(self)[f"_{name}"] = value
        changed(self)

    return QtCore.Property(kind, lambda self: vars(self).get(f"_{name}", default), write)


class qMRMLWidget(QtWidgets.QWidget):
    receivers_of_scene = ()

    def setMRMLScene(self, scene):
        for receiver in self.receivers_of_scene:
            receiver.setMRMLScene(scene)


class ctkCollapsibleButton(QtWidgets.QWidget):
    contentsCollapsed = QtCore.Signal(bool)

    def _fold(self):
        self.contentsCollapsed.emit(self.collapsed)
        self.setContentsMargins(0, 24, 0, 0)
        self.setMaximumHeight(24 if self.collapsed else 16777215)
        self.setMinimumHeight(24 if self.collapsed else 0)

    text = _stored(str, "text", "")
    collapsed = _stored(bool, "collapsed", False, _fold)

    def paintEvent(self, event):
        painter = QtGui.QPainter(self)
        painter.fillRect(0, 0, self.width(), 24, QtGui.QColor(214, 214, 214))
        painter.drawText(8, 17, f"{'▸' if self.collapsed else '▾'} {self.text}")


class qMRMLNodeComboBox(QtWidgets.QComboBox):
    nodeTypes = _stored("QStringList", "nodeTypes", [])
    noneEnabled = _stored(bool, "noneEnabled", False)
    addEnabled = _stored(bool, "addEnabled", True)
    removeEnabled = _stored(bool, "removeEnabled", True)
    showChildNodeTypes = _stored(bool, "showChildNodeTypes", True)
    currentNodeID = QtCore.Property(str, lambda self: self.node.GetID() if self.node else "")

    def __init__(self, parent):
        super().__init__(parent)
        self.scene, self.node, self.slots = None, None, {"currentNodeChanged(vtkMRMLNode*)": []}

    def setMRMLScene(self, scene):
        self.scene = scene
        events = (scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent)
        tags = [scene.AddObserver(event, lambda *event: self._follow_scene()) for event in events]
        tags.append(scene.AddObserver(scene.EndImportEvent, lambda *event: self._rebuild(), -10))
        self.destroyed.connect(lambda: [scene.RemoveObserver(tag) for tag in tags])
        self.setCurrentNode(None)

    def _follow_scene(self):
        if not self.scene.IsImporting():
            self.setCurrentNode(self.node)

    def _rebuild(self):
        """After an import the real one goes to its first entry, and says so."""
        self.setCurrentNode(None)
        self.signal()

    def signal(self):
        """Slicer 5.12 also does this when the node is renamed."""
        for slot in self.slots["currentNodeChanged(vtkMRMLNode*)"]:
            call_slot(slot, (self.node,))

    def currentNode(self):
        return self.node

    def setCurrentNode(self, node):
        nodes = [n for n in self.scene.GetNodes() if n.GetClassName() in self.nodeTypes and not n.GetHideFromEditors()]
        choices = [None] * self.noneEnabled + nodes
        before, self.node = self.node, node if node in choices else next(iter(choices), None)
        self.clear()
        self.addItem(self.node.GetName() if self.node else "None")
        if self.node is not before:
            self.signal()


class Loader(QtUiTools.QUiLoader):
    def createWidget(self, class_name, parent=None, name=""):
        if class_name not in globals():
            return super().createWidget(class_name, parent, name)
        widget = globals()[class_name](parent)
        widget.setObjectName(name)
        return widget

    def load(self, file):
        """Only the selectors that the file connects get the scene, as in Slicer."""
        tree = ElementTree.fromstring(file.readAll().data())
        wanted = ["mrmlSceneChanged(vtkMRMLScene*)", "setMRMLScene(vtkMRMLScene*)"]
        names = [
            c.findtext("receiver")
            for c in tree.iter("connection")
            if [c.findtext("signal"), c.findtext("slot")] == wanted
        ]
        tree.remove(tree.find("connections"))
        text = QtCore.QBuffer()
        text.setData(ElementTree.tostring(tree))
        root = super().load(text)
        root.receivers_of_scene = [root.findChild(QtWidgets.QWidget, name) for name in names]
        return root
