"""What there is to see of a take: its moments on the page, and its masks drawn on pictures and video."""
