// Package cloud is the vocabulary that the engine and the drivers share: keys,
// marks, resources, desired resources, error classes and the Driver interface.
package cloud
