"""Drive the desktop application with the real mouse and keyboard. Only `launch` and `hands` run outside it."""
