"""Work the system's own mouse and keyboard, from a process of its own. Each line of input is one action, as JSON."""

import json
import sys
import time

from pynput import keyboard, mouse

pointer, keys = mouse.Controller(), keyboard.Controller()


def move(x, y):
    pointer.position = (x, y)


ACTIONS = {
    "move": move,
    "press": lambda: pointer.press(mouse.Button.left),
    "release": lambda: pointer.release(mouse.Button.left),
    "type": keys.type,
    "tap": lambda name: keys.tap(keyboard.Key[name]),
}

for line in sys.stdin:
    action, *arguments = json.loads(line)
    ACTIONS[action](*arguments)
    time.sleep(0.03)
    print("done", flush=True)
