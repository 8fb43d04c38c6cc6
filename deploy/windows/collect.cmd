@echo off
rem Gathers what "rdmawatch diagnose" needs into one file, on a server as old as 2008 R2.
rem It only reads. Run it as an administrator:
rem
rem   "collect.cmd > server.txt"
setlocal
set "PATH=%SystemRoot%\System32;%SystemRoot%\System32\wbem;%PATH%;%ProgramFiles%\Mellanox\MLNX_VPI\IB\Tools;%ProgramFiles%\Mellanox\WinMFT"

rem One tool is enough for the ports, and two would give them different names.
call :run ibstat
if errorlevel 1 call :run vstat
if errorlevel 1 call :run ibv_devinfo -v
call :run mlxconfig -e query
if errorlevel 1 call :run mlxconfig query
call :run reg query "HKLM\SYSTEM\CurrentControlSet\Control\Class\{4d36e97d-e325-11ce-bfc1-08002be10318}" /s /v PortType
call :run reg query "HKLM\SYSTEM\CurrentControlSet\Services\mlx4_bus\Parameters" /v PortType

rem wmic writes UTF-16 to a file, and the console's code page to a pipe.
echo admin@%COMPUTERNAME%:~# wmic nic
wmic nic get MACAddress,Name,NetConnectionStatus /value <nul 2>&1 | findstr "="

rem The drivers' last 200 entries, and the boots that tell which of them are from a start.
set "DRIVERS=@Name='mlx4_bus' or @Name='mlx4eth63' or @Name='mlx4eth6' or @Name='mlx4_hca' or @Name='mlx5' or @Name='ibbus' or @Name='ipoib6x' or @Name='ipoib' or @Name='mthca'"
set "BOOTS=Provider[@Name='Microsoft-Windows-Kernel-General'] and EventID=12"
echo admin@%COMPUTERNAME%:~# wevtutil qe System
wevtutil qe System /rd:true /c:200 /f:RenderedXml "/q:*[System[Provider[%DRIVERS%] or (%BOOTS%)]]" 2>&1
exit /b 0

rem The prompt tells diagnose which server the output is from.
:run
echo admin@%COMPUTERNAME%:~# %*
call %* <nul 2>&1
exit /b %ERRORLEVEL%
