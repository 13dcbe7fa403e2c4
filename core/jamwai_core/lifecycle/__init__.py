"""What happens to stored data as a whole: erasing, merging, undoing and upkeep."""
