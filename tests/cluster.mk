# Proofs behind real launchers: an sshd and a one-node Slurm, which the tests start on loopback.
.PHONY: test-cluster

test-cluster:
	tools/install-packages build test cluster
	$(MAKE) -j$(JOBS) all
	BUILDLENS_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest tests/cluster
