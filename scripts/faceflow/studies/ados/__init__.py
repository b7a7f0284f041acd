"""The ADOS study: two groups of participants, compared by their brief facial movements in an interview's scenes."""
