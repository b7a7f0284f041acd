"""The spotting study: detection of brief facial movements in long recordings."""
