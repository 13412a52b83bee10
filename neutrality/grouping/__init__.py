"""What `neutrality group` reads and prints."""
