"""The front doors: settings, command line, HTTP, the edu-sharing poller and the demo."""
