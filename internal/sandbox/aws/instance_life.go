package aws

import (
	"fmt"
	"slices"
)

func changeStates(c *call, change func(*instance)) object {
	c.required("InstanceId.1")
	var changes []object
	for _, id := range c.texts("InstanceId") {
		i := instances.named(c, id)
		previous := i.State
		change(i)
		changes = append(changes, object{"instanceId": id, "previousState": previous, "currentState": i.State})
	}
	return object{"instancesSet": changes}
}

func startInstances(c *call) object {
	return changeStates(c, func(i *instance) {
		if i.require(pending, running, stopped); i.is(stopped) {
			i.requireHost(c)
			i.State, i.Reason, i.LaunchTime = pending, stateReason{}, c.now
			i.primaryInterface(c).offerAutomaticAddress(c)
			step := "instance-booted"
			if slices.Contains(c.options.FailStarts, i.Type) {
				step = "instance-not-started"
			}
			c.after(c.options.bootTime(), step, i.ID)
		}
	})
}

func stopInstances(c *call) object {
	return changeStates(c, func(i *instance) {
		if i.Lifecycle == spot {
			refuse("UnsupportedOperation", "You can't stop the Spot Instance '%s' because it is associated with a one-time Spot Instance request.", i.ID)
		}
		i.requireStoppable("stopped")
		if i.require(running, stopping, stopped); i.is(running) {
			i.State, i.Reason = stopping, userShutdown
			c.after(c.options.terminateTime(), "instance-stopped", i.ID)
		}
	})
}

func terminateInstances(c *call) object {
	return changeStates(c, func(i *instance) {
		if i.Protected {
			refuse("OperationNotPermitted", "The instance '%s' may not be terminated. Modify its 'disableApiTermination' instance attribute and try again.", i.ID)
		}
		if i.requireStoppable("terminated"); !i.is(shuttingDown, terminated) {
			i.shutDown(c, userShutdown)
		}
	})
}

// requireStoppable applies stop protection, which holds against a termination too.
func (i *instance) requireStoppable(what string) {
	if i.Unstoppable {
		refuse("OperationNotPermitted", "The instance '%s' may not be %s. Modify its 'disableApiStop' instance attribute and try again.", i.ID, what)
	}
}

func failStart(c *call, id string) {
	if i := instances.edit(c, id); i.is(pending) {
		i.State, i.Reason = stopped, stateReason{"Server.InternalError", "Server.InternalError: Internal error on launch"}
		i.primaryInterface(c).dropAutomaticAddress(c)
	}
}

func (i *instance) shutDown(c *call, reason stateReason) {
	i.State, i.Reason = shuttingDown, reason
	c.after(c.options.terminateTime(), "instance-terminated", i.ID)
}

func finishBoot(c *call, id string) {
	if i := instances.edit(c, id); i.is(pending) {
		i.State, i.Reason = running, stateReason{}
	}
}

// failBoot returns the transition by which EC2 ends a launch that it had accepted.
func failBoot(code, text string) func(*call, string) {
	return func(c *call, id string) {
		if i := instances.edit(c, id); i.is(pending) {
			i.shutDown(c, stateReason{code, code + ": " + text})
		}
	}
}

// InterruptSpot takes a Spot Instance back, as EC2 does when it needs the capacity.
func (cloud *Cloud) InterruptSpot(id string) error {
	cloud.mutex.Lock()
	defer cloud.mutex.Unlock()
	c := cloud.catchUp()
	i := instances.edit(c, id)
	if !i.is(pending, running) || i.Lifecycle != spot {
		return fmt.Errorf("the sandbox has no live Spot Instance %s", id)
	}
	i.shutDown(c, stateReason{"Server.SpotInstanceTermination", "Server.SpotInstanceTermination: Spot instance termination"})
	c.commit()
	return nil
}

func finishStop(c *call, id string) {
	if i := instances.edit(c, id); i.is(stopping) {
		i.State = stopped
		i.primaryInterface(c).dropAutomaticAddress(c)
	}
}

// finishTermination leaves an Elastic IP on an interface that survives.
func finishTermination(c *call, id string) {
	i := instances.edit(c, id)
	for _, interfaceID := range slices.Clone(i.Interfaces) {
		n := interfaces.edit(c, interfaceID)
		goesToo := n.Attachment.DeleteOnTermination
		n.dropAutomaticAddress(c)
		if n.detach(c); goesToo {
			removeInterface(c, n.ID)
		}
	}
	for _, volumeID := range slices.Clone(i.Volumes) {
		v := volumes.edit(c, volumeID)
		goesToo := v.Attachments[0].DeleteOnTermination
		if v.detach(c); goesToo {
			volumes.remove(c, v.ID)
		}
	}
	i.State, i.Profile = terminated, instanceProfile{}
	expireLaunchToken(c, i)
	c.after(listedAfterDeletion, "instance-forgotten", id)
}
