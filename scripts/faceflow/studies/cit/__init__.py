"""The concealed information test (CIT): does the face show that a subject recognises an item?"""
