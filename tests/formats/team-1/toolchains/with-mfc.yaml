extends: windows-cuda13
components:
  msvc: {visual_studio: {add: [Microsoft.VisualStudio.Component.VC.ATLMFC]}}
