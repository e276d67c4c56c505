"""Settings, the places of a study's files, and the pipeline."""
