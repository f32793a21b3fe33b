// Package cloud is the vocabulary that the engine and the drivers share: keys,
// marks, resources, wants, error classes and the Driver interface.
package cloud
