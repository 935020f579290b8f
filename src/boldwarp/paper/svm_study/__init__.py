"""`method: svm_study`."""
