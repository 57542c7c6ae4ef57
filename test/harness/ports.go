package harness

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"syscall"
)

const loopback = "127.0.0.1"

// FreePort returns a loopback port that no other harness on this machine takes while this process lives.
func FreePort() (int, error) {
	for range 1000 {
		// Below the ephemeral range, where an outgoing connection could take the port before its server starts.
		port := 20000 + rand.IntN(12000)
		if !reserve(port) {
			continue
		}
		if listener, err := net.Listen("tcp", address(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, errors.New("found no free loopback port from 20000 to 32000")
}

// reserve binds the UDP port of the same number and never closes it: a lock between processes that needs no cleanup.
func reserve(port int) bool {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM, 0)
	if err != nil {
		return false
	}
	syscall.CloseOnExec(socket)
	if err := syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}); err != nil {
		_ = syscall.Close(socket)
		return false
	}
	return true
}

func assignPorts(ports ...*int) (err error) {
	for _, port := range ports {
		if *port, err = FreePort(); err != nil {
			return err
		}
	}
	return nil
}

func address(port int) string {
	return net.JoinHostPort(loopback, strconv.Itoa(port))
}
