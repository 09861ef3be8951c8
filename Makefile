PYTHON ?= python3
# The lowest versions that setup.py declares have wheels only for Python 3.10.
LOWEST_PYTHON ?= $(PYTHON)
# The tested release. It is pinned so that a CPU build, where pip has one, is not passed over for a newer CUDA build.
TORCH ?= torch==2.13.0

# The test environments are installed without bytecode, which is then cached for only what is imported.
unexport PYTHONDONTWRITEBYTECODE

VENV := .venv
# The ROS wheels re-execute every Python beside them, so they get an environment of their own.
ROS_VENV := .venv-ros
ROS_PREFIX := $(CURDIR)/$(ROS_VENV)
IN_ROS := . $(ROS_VENV)/setup.sh &&

.PHONY: demo test lint test-estimation test-others test-wheel test-ros ros-environment clean

demo: $(VENV)/.installed
	$(VENV)/bin/focus-odometry demo

# Two at a time, the longest first.
test:
	$(MAKE) --jobs 2 test-ros test-estimation test-others test-wheel lint

lint: $(VENV)/.installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports --no-cache

test-estimation: $(VENV)/.installed-dev
	$(VENV)/bin/pytest test/estimation

test-others: $(VENV)/.installed-dev
	$(VENV)/bin/pytest --ignore test/estimation --ignore test/ros

test-wheel:
	.ci/check-wheel $(LOWEST_PYTHON)

# As ROS users run the tests: through colcon, on NumPy 1.26 and the Pinocchio that fits it.
ifeq ($(shell uname -sm),Linux x86_64)
test-ros: ros-environment
	$(IN_ROS) .ci/check-workspace
else
test-ros:
	@echo "The ROS wheels exist only for x86_64 Linux. Run the ROS tests with 'colcon test' in a ROS workspace."
	@test -z "$(CI)"
endif

ros-environment: $(ROS_VENV)/setup.sh

clean:
	rm -rf $(VENV) $(ROS_VENV) build dist install log *.egg-info

$(VENV)/.installed: setup.py
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(VENV)/bin/pip install --quiet --no-compile --editable '.[train,benchmark,dev]' '$(TORCH)'
	touch $@

$(ROS_VENV)/.installed: setup.py .ci/ros-requirements.txt | $(VENV)/.installed
	$(PYTHON) -m venv $(ROS_VENV)
	$(ROS_VENV)/bin/pip install --quiet --no-compile --editable '.[numpy1,test]' --requirement .ci/ros-requirements.txt
	touch $@

$(ROS_VENV)/setup.sh: $(ROS_VENV)/.installed $(wildcard test/ros/underlay/*.cmake test/ros/underlay/*/*.* test/ros/underlay/*/msg/*)
	PATH="$(ROS_PREFIX)/bin:$$PATH" AMENT_PREFIX_PATH="$(ROS_PREFIX)" CMAKE_PREFIX_PATH="$(ROS_PREFIX)" \
	colcon --log-base $(ROS_VENV)/underlay/log build --merge-install --base-paths test/ros/underlay \
		--build-base $(ROS_VENV)/underlay/build --install-base $(ROS_VENV)/underlay/install \
		--cmake-args -DBUILD_TESTING=OFF -DPython3_EXECUTABLE="$(ROS_PREFIX)/bin/python" --no-warn-unused-cli \
		> $(ROS_VENV)/underlay.log 2>&1 || { cat $(ROS_VENV)/underlay.log; false; }
	printf '%s\n' '. "$(ROS_PREFIX)/bin/activate"' 'export AMENT_PREFIX_PATH="$(ROS_PREFIX)"' \
		'. "$(ROS_PREFIX)/underlay/install/local_setup.sh"' > $@
