"""What a job stores, and the file and the folder that hold it."""
