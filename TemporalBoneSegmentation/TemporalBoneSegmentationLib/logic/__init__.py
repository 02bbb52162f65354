"""What the module can do, for scripts and the panel alike. Nothing here needs a widget or a window."""
