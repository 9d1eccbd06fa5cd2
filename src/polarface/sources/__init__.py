"""Files and folders to pixels."""
