# Installs Visual Studio Build Tools with the locked bootstrapper, and checks what that installed.

# From MicrosoftDocs/visualstudio-docs, docs/install/includes/install-error-codes-md.md.
$InstallerFaults = @{
    '1001' = 'The Visual Studio installer is already running.'
    '1003' = 'Visual Studio is in use. Close it.'
    '1618' = 'Another installation is running. Wait for it.'
    '5003' = 'The bootstrapper could not download the installer. Check the network.'
    '5005' = 'The bootstrapper refused its command line.'
    '5007' = 'This machine does not meet the requirements.'
    '5008' = 'The installer asks for a newer engine than this bootstrapper brings.'
    '-1073720687' = 'Microsoft cannot be reached. Check the network.'
}
# The bits of an instance's state for local (1), registered (2) and no errors (8), but not for no restart (4).
$Sound = 11

# Without -all, vswhere hides an installation that waits for a restart.
function Get-Instances([string[]] $Filter) {
    $vswhere = "${env:ProgramFiles(x86)}\Microsoft Visual Studio\Installer\vswhere.exe"
    if ([IO.File]::Exists($vswhere)) {
        $json = Invoke-Program $vswhere (@('-format', 'json', '-utf8', '-all', '-products') + $Filter)
        foreach ($instance in (ConvertFrom-Json $json)) { $instance }
    }
}

# The display version may go on, as in "17.14.16 (September 2025)".
function Get-Release($Instance) {
    $Instance.catalog.productDisplayVersion -replace '[^\d.].*'
}

# The lock may name only the start of a release, such as 15.9.
function Test-Release($Instance, $Locked) {
    "$(Get-Release $Instance).".StartsWith("$($Locked.version).")
}

function Get-WindowsKits {
    $key = 'HKEY_LOCAL_MACHINE\SOFTWARE\WOW6432Node\Microsoft\Windows Kits\Installed Roots'
    $root = [Microsoft.Win32.Registry]::GetValue($key, 'KitsRoot10', $null)
    if ($root) { $root } else { "${env:ProgramFiles(x86)}\Windows Kits\10" }
}

# What keeps this machine from having the locked Visual Studio, or nothing.
function Get-VisualStudioFault($Locked) {
    $requires = @(if ($Locked.add) { '-requires'; $Locked.add })
    $instances = @(Get-Instances (@('*') + $requires) | Where-Object { ($_.state -band $Sound) -eq $Sound })
    if (-not $instances) { return "no complete Visual Studio has $($Locked.add -join ', ')" }
    $same = @($instances | Where-Object { Test-Release $_ $Locked })
    if (-not $same) {
        return "Visual Studio is $(($instances | ForEach-Object { Get-Release $_ }) -join ', '), and the lock says $($Locked.version)"
    }
    $compiler = "VC/Tools/MSVC/$($Locked.msvc)*/bin/Hostx64/x64/cl.exe"
    if (-not ($same | Where-Object { Find-Path $_.installationPath $compiler })) {
        return "Visual Studio $($Locked.version) has no MSVC $($Locked.msvc)"
    }
    if ($Locked.sdk -and -not (Find-Path (Get-WindowsKits) "Include/$($Locked.sdk)*")) {
        return "Windows SDK $($Locked.sdk) is not installed"
    }
}

# A machine holds one Build Tools of each year, so one that is there is added to.
function Get-InstallTarget($Locked) {
    $major = $Locked.version.Split('.')[0]
    $there = Get-Instances @('Microsoft.VisualStudio.Product.BuildTools') |
        Where-Object { $_.installationVersion -like "$major.*" } | Select-Object -First 1
    if (-not $there) { return '--installPath', "$env:SystemDrive\BuildTools\$major" }
    if (-not (Test-Release $there $Locked)) {
        throw ("Build Tools $(Get-Release $there) is in $($there.installationPath), and the lock says " +
            "$($Locked.version). Uninstall it with the Visual Studio Installer, and run again.")
    }
    'modify', '--installPath', $there.installationPath
}

# True if the machine must be restarted.
function Install-VisualStudio($Component, [string] $Scratch) {
    $locked = $Component.visual_studio
    if (-not (Get-VisualStudioFault $locked)) {
        Write-Host "Visual Studio $($locked.version) is already installed."
        return $false
    }
    $arguments = @(Get-InstallTarget $locked) + @('--quiet', '--wait', '--norestart', '--nocache')
    foreach ($id in $locked.add) { $arguments += '--add', $id }
    $bootstrapper = Get-LockedFile $Component.files[0] $Component.home $Scratch
    foreach ($engine in $Component.files | Where-Object { $_.file -like '*.opc' }) {
        $arguments += '--offline', (Get-LockedFile $engine $Component.home $Scratch)
    }
    Write-Host "Installing Visual Studio Build Tools $($locked.version). This takes a while, and shows nothing."
    $code = Invoke-Installer $bootstrapper (Join-Arguments $arguments)
    if ($code -notin 0, 1641, $RestartNeeded) {
        Show-InstallerErrors
        throw "The Visual Studio installer ended with code $code. $($InstallerFaults["$code"]) Its logs are $env:TEMP\dd_*.log."
    }
    $code -ne 0
}

# A failed container is thrown away, and its logs with it.
function Show-InstallerErrors {
    Get-ChildItem -LiteralPath $env:TEMP -Filter 'dd_*.log' | Sort-Object LastWriteTime |
        Select-String -Pattern '\berror\b' | Select-Object -Last 20 | ForEach-Object { Write-Host "  $($_.Line)" }
}
