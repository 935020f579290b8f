"""`method: svm_concepts`."""
