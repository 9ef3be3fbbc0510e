package container

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Every key of a service in compose's specification is in one of these lists, or is refused.
var (
	// passedKeys go to compose, which makes the container by them.
	passedKeys = strings.Fields(`annotations blkio_config cap_add cap_drop cgroup command configs container_name cpu_count
		cpu_percent cpu_rt_period cpu_rt_runtime cpu_shares cpuset credential_spec device_cgroup_rules devices dns dns_opt
		dns_search domainname entrypoint environment expose extra_hosts gpus group_add healthcheck hostname image init ipc
		isolation labels links logging mac_address mem_swappiness network_mode networks oom_score_adj pid pids_limit platform
		privileged read_only runtime secrets security_opt shm_size stdin_open stop_grace_period stop_signal storage_opt sysctls
		tmpfs tty ulimits umask use_api_socket user userns_mode uts volumes volumes_from working_dir`)
	// takenKeys are carried out by perfcage, or were when compose read the file.
	takenKeys = strings.Fields(`build cpu_period cpu_quota cpus depends_on deploy env_file extends label_file mem_limit ports
		post_start pre_start pre_stop profiles pull_policy pull_refresh_after scale`)
	// idleKeys have no part in a run: a crash fails it, the cap decides on memory, and nobody watches or edits.
	idleKeys = strings.Fields(`attach cgroup_parent develop mem_reservation memswap_limit oom_kill_disable restart`)
)

// check refuses what would reach into a stack that the user has running, and what a run would leave undone.
func (p *Project) check() error {
	var errs []error
	if len(p.Services) == 0 {
		errs = append(errs, errors.New("it has no service to start; COMPOSE_PROFILES turns on those that have profiles"))
	}
	for _, kind := range []string{"networks", "volumes"} {
		for _, name := range slices.Sorted(maps.Keys(child(p.model, kind))) {
			if device := child(p.model, kind, name, "driver_opts")["device"]; device != nil && device != "tmpfs" {
				errs = append(errs,
					fmt.Errorf("%s.%s is kept on %v, so the run would share its data with whatever else uses that; remove driver_opts",
						kind, name, device))
			}
			if child(p.model, kind, name)["external"] == true {
				errs = append(errs, fmt.Errorf("%s.%s is external, so the run would share it with whatever else uses it; "+
					"remove external, or list a second file that sets it to false", kind, name))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(child(p.model, "jobs"))) {
		needed := slices.ContainsFunc(p.Services, func(s *Service) bool { return slices.Contains(s.Needs, name) })
		if needed || child(p.model, "jobs", name, "triggers")["schedule"] != nil {
			errs = append(errs, fmt.Errorf("jobs.%s would not be run; make it a service, or give it a profile", name))
		}
	}
	for _, s := range p.Services {
		for _, s := range s.withHooks() {
			for _, key := range slices.Sorted(maps.Keys(s.model)) {
				if why := refusal(key, s.model[key]); why != "" {
					errs = append(errs, fmt.Errorf("services.%s %s; remove %s, or reset it in a second file", s.Name, why, key))
				}
			}
		}
	}
	return errors.Join(errs...)
}

// refusal is empty for a key that may stay.
func refusal(key string, value any) string {
	const elsewhere = "depends on something that this run would not start"
	switch key {
	case "provider", "models", "external_links":
		return elsewhere
	case "network_mode", "ipc", "pid", "volumes_from":
		if strings.Contains(fmt.Sprint(value), "container:") {
			return elsewhere
		}
	}
	if strings.HasPrefix(key, "x-") || slices.Contains(slices.Concat(passedKeys, takenKeys, idleKeys), key) {
		return ""
	}
	return "has a key that perfcage cannot carry out"
}
