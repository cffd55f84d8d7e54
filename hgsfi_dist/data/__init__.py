"""What is fitted: generated problems and the tables of users."""
