written
