PYTHON ?= python3

.PHONY: install-dev test test-local lint format type-check bench soak pins

install-dev:
	$(PYTHON) dev.py install
	if [ -d .git ]; then .venv/bin/pre-commit install; fi

test test-local lint format type-check bench soak:
	$(PYTHON) dev.py $@

# Needs uv. The file holds names and versions alone, so it serves with any package index.
pins:
	uv pip compile pyproject.toml --extra local --extra dev --universal --python-version 3.10 \
		--no-header --no-annotate --quiet --output-file constraints.txt
