package kube

import (
	"strings"
	"testing"
)

func TestAPullIsWaitedForOnlyIfAnotherTryMaySucceed(t *testing.T) {
	for waiting, want := range map[state]leeway{
		{Reason: "ErrImagePull", Message: "pull QPS exceeded"}:                                     untilLimit,
		{Reason: "ErrImagePull", Message: "mirror: not found; 429 Too Many Requests"}:              untilLimit,
		{Reason: "ErrImagePull", Message: "failed to do request: i/o timeout"}:                     untilLimit,
		{Reason: "ImagePullBackOff", Message: `Back-off pulling image "a:1"`}:                      untilLimit,
		{Reason: "RegistryUnavailable", Message: "the registry is unavailable"}:                    untilLimit,
		{Reason: "ErrImagePull", Message: `failed to resolve reference "a:1": a:1: not found`}:     none,
		{Reason: "ImagePullBackOff", Message: `Back-off pulling image "a:1": pull access denied`}:  none,
		{Reason: "ErrImagePull", Message: "failed to fetch anonymous token: 401 Unauthorized"}:     none,
		{Reason: "InvalidImageName", Message: "invalid reference format"}:                          none,
		{Reason: "ErrImageNeverPull", Message: `Container image "a:1" is not present with policy`}: none,
	} {
		var p pod
		p.Status.ContainerStatuses = make([]containerStatus, 1)
		p.Status.ContainerStatuses[0].State.Waiting = &waiting
		if why, wait := p.trouble(); wait != want || !strings.HasPrefix(why, "cannot pull its image") {
			t.Errorf("%+v: %q has the leeway %d, want %d", waiting, why, wait, want)
		}
	}
}
