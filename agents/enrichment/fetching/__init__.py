"""Downloads URLs that strangers chose, safely and politely."""
