"""Metrics, tuning, intervals, experiments and the verdicts on claims."""
