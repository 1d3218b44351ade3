# For .github/workflows. Copy deploy/github-action to .github/actions/buildlens.
name: build
on: [push, pull_request]
jobs:
  linux-debug:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/buildlens
        with:
          server: https://ci.example.com/buildlens
          token: ${{ secrets.BUILDLENS_TOKEN }}
          run: |
            cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Debug
            cmake --build build

  # With curl alone, which Windows has built in.
  windows:
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v4
      - shell: pwsh
        env:
          SERVER: https://ci.example.com/buildlens
          TOKEN: ${{ secrets.BUILDLENS_TOKEN }}
          COMMIT: ${{ github.event.pull_request.head.sha || github.sha }}
          BRANCH: ${{ github.head_ref || github.ref_name }}
          PULL: ${{ github.event.pull_request.number }}
        run: |
          & { cmake -B build && cmake --build build } 2>&1 | Tee-Object build.log
          $code = $LASTEXITCODE
          $status = $code -eq 0 ? 'passed' : 'failed'
          $branch = [uri]::EscapeDataString($env:BRANCH)
          $query = "commit=$env:COMMIT&job=windows&branch=$branch&pull=$env:PULL&status=$status"
          if ($env:PULL) { $query += '&event=pull' }
          curl.exe --silent --show-error --fail-with-body --retry 3 -X POST -T build.log `
            -H "Authorization: Bearer $env:TOKEN" -H "Idempotency-Key: $(New-Guid)" `
            "$env:SERVER/api/v1/projects/widget/builds?$query"
          exit $code
