"""What waits for the editors: the queue, the alerts that are due, and the audit."""
