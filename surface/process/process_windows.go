package process

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	maxEnvironment = 16 << 20 // bytes
)

// Detach makes cmd start with a hidden console of its own, so that it outlives its caller and the
// caller's terminal.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}

// open returns a handle on a running process, which the caller closes, and its basic information.
func open(pid int, access uint32) (handle windows.Handle, info windows.PROCESS_BASIC_INFORMATION, err error) {
	handle, err = windows.OpenProcess(access, false, uint32(pid))
	if errors.Is(err, windows.ERROR_INVALID_PARAMETER) {
		return 0, info, ErrGone
	}
	if err != nil {
		return 0, info, err
	}
	err = windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&info), uint32(unsafe.Sizeof(info)), nil)
	if err == nil && info.ExitStatus != windows.STATUS_PENDING {
		err = ErrGone
	}
	if err != nil {
		_ = windows.CloseHandle(handle)
	}
	return handle, info, err
}

func inspect(pid int) (Process, error) {
	handle, info, err := open(pid, windows.PROCESS_QUERY_LIMITED_INFORMATION)
	if err != nil {
		return Process{}, err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var created, exited, kernel, user windows.Filetime
	if err := windows.GetProcessTimes(handle, &created, &exited, &kernel, &user); err != nil {
		return Process{}, err
	}
	path, size := make([]uint16, windows.MAX_LONG_PATH), uint32(windows.MAX_LONG_PATH)
	if err := windows.QueryFullProcessImageName(handle, 0, &path[0], &size); err != nil {
		return Process{}, err
	}
	born := uint64(created.Nanoseconds())
	return Process{
		ID:     ID{PID: pid, Start: strconv.FormatUint(born, 10)},
		Parent: int(info.InheritedFromUniqueProcessId),
		Name:   strings.TrimSuffix(strings.ToLower(filepath.Base(windows.UTF16ToString(path))), ".exe"),
		born:   born,
	}, nil
}

func environment(pid int) ([]string, error) {
	handle, info, err := open(pid, windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.PROCESS_VM_READ)
	if err != nil {
		return nil, err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	// Addresses in the other process stay integers: Go must never take them for pointers of its own.
	read := func(address uintptr, into unsafe.Pointer, size uintptr) {
		if err == nil {
			err = windows.ReadProcessMemory(handle, address, (*byte)(into), size, nil)
		}
	}
	word := func(address uintptr) (value uintptr) {
		read(address, unsafe.Pointer(&value), unsafe.Sizeof(value))
		return value
	}
	var layout windows.RTL_USER_PROCESS_PARAMETERS
	parameters := word(uintptr(unsafe.Pointer(info.PebBaseAddress)) + unsafe.Offsetof(windows.PEB{}.ProcessParameters))
	size := min(word(parameters+unsafe.Offsetof(layout.EnvironmentSize)), maxEnvironment)
	block := make([]uint16, size/2+1)
	read(word(parameters+unsafe.Offsetof(layout.Environment)), unsafe.Pointer(&block[0]), size)
	variables, _, _ := strings.Cut(string(utf16.Decode(block)), "\x00\x00")
	return strings.Split(variables, "\x00"), err
}

func arguments(pid int) ([]string, error) {
	handle, _, err := open(pid, windows.PROCESS_QUERY_LIMITED_INFORMATION)
	if err != nil {
		return nil, err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	reply := new(struct {
		line windows.NTUnicodeString
		_    [windows.MAX_LONG_PATH]uint16 // the text that line points to
	})
	err = windows.NtQueryInformationProcess(handle, windows.ProcessCommandLineInformation, unsafe.Pointer(reply), uint32(unsafe.Sizeof(*reply)), nil)
	if err != nil {
		return nil, err
	}
	return windows.DecomposeCommandLine(reply.line.String())
}
