"""Archives from which a reviewer refits a study's models. Each study's `BundlePolicy` defines their content."""
