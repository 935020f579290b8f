"""Noise models, resampling, designs and PCA, which the estimators share."""
