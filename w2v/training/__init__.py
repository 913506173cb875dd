"""Running a job: from a corpus to a saved model."""
