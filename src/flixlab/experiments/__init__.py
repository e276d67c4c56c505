"""The experiments behind the notebooks, one package for each."""
