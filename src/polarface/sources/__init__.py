"""Files and folders to grey arrays."""
