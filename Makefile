# Each target sets up whatever it needs, under .build/.
.PHONY: help demo test test-installed lint clean

help:
	@echo 'make demo [ARGS="pieces:=N_OR_DIR out:=DIR"]  run a simulated job on the ROS 2 graph'
	@echo 'make demo ARGS="bag:=DIR out:=DIR"            replay a recording on it'
	@echo 'make demo ARGS="cube:=once"                   read a simulated cube on it'
	@echo 'make test [ARGS="pytest arguments"]           lint, type-check and test'
	@echo 'make test-installed                           test a plain pip install on real pictures'
	@echo 'make clean                                    remove what the set-up made'

demo:
	@scripts/with-ros python -m puzzle_nodes.nodes.bringup.demo $(ARGS)

# The checkers are pinned to current libraries, so older ones get just the tests.
test: $(if $(LIBRARIES),,lint)
	OPENBLAS_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1 \
		scripts/with-ros --dev python -m pytest -n 2 --dist loadgroup -m "not slow" $(ARGS)

# It has the newest libraries, as users do, and only the files that the package ships.
test-installed:
	rm -rf .build/installed build
	$(or $(PYTHON),python3) -m venv .build/installed
	.build/installed/bin/pip install --quiet --no-compile . pytest
	mkdir .build/installed/helpers && cp -r benchmarks .build/installed/helpers
	.build/installed/bin/pytest -o pythonpath='test .build/installed/helpers' -m "not slow" \
		test/cli/test_everyday_pictures.py

lint:
	scripts/with-ros --dev ruff check . scripts/node scripts/puzzle
	scripts/with-ros --dev ruff format --check . scripts/node scripts/puzzle
	scripts/with-ros --dev mypy
	scripts/with-ros --dev lint-imports --no-cache

clean:
	rm -rf .build
