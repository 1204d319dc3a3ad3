"""What the notebooks of the course import, and what grades them."""
