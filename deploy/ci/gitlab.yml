# For .gitlab-ci.yml, on a runner that has buildlens. Set BUILDLENS_TOKEN as a masked variable.
linux-debug:
  variables:
    BUILDLENS_SERVER: https://ci.example.com/buildlens
  script:
    # One `run` for both commands, so that configuring alone never counts as the job's pass.
    - >-
      buildlens run --fix -C build --in-place --reference 'compat_*' --
      sh -c 'cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Debug && cmake --build build'
