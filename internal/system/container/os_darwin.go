package container

import "syscall"

func tied() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func bindEarly(string, string, syscall.RawConn) error { return nil }
