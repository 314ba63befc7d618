name: Set up
description: Install Python, Qt's system libraries, and Patchwright with torch for the CPU.

inputs:
  extra:
    description: The optional dependencies to install.
    required: true

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version-file: .python-version
    - if: runner.os == 'Linux'
      shell: bash
      run: |
        sudo apt-get update
        sudo apt-get install -y libegl1 libgl1 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 libxcb-cursor0 \
            libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 fonts-dejavu-core
    - shell: bash
      env:
        EXTRA: ${{ inputs.extra }}
      run: |
        python -m pip install uv
        uv pip install --system --torch-backend=cpu --editable ".[$EXTRA]"
