"""Reading a student's answers, marking them, and the working that they are held against."""
