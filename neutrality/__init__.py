"""The front doors: the command line, files, reports, the web layer and the demo."""
