package plan

// Rule names a safety rule. Each has its table in a rules_*test.go file.
type Rule string

// The rules that stop a step, each with the function that holds it. Others change what a step is, or stop a whole run:
// CheckStack (one manager, known marks, unreadable lists, deletionProtection), judge and retainNeeds (orphans and retain),
// addFormerKeys and findRenames (what is renamed keeps its resource), and AddressOrder (named addresses are taken first).
const (
	// RuleSpec: nothing is made from a spec that cannot be worked out. See view.stops.
	RuleSpec Rule = "spec"
	// RuleUnreadable: what could not be listed is not taken for absent. See Decide.
	RuleUnreadable Rule = "unreadable"
	// RuleIdentity: what the cloud allows only once is not taken from a stranger. See decideCreate.
	RuleIdentity Rule = "identity"
	// RuleDuplicates: of two resources with one mark, the second goes only if nothing can rely on it. See whyNotSpare.
	RuleDuplicates Rule = "duplicates"
	// RuleAdoption: only what is free, healthy and as the spec says is adopted. See decideAdopting.
	RuleAdoption Rule = "adoption"
	// RuleBorrowing: only what is free and passes every check is claimed. See WhyUnfit and whyLost.
	RuleBorrowing Rule = "borrowing"
	// RuleFixedFields: a field that cannot change is refused, and replaces nothing. See decideOwned.
	RuleFixedFields Rule = "fixed fields"
	// RuleConsent: what holds data and has run is replaced or restarted only with consent. See mayDisturb.
	RuleConsent Rule = "consent"
	// RuleKeepDisk: a change that could keep the disk never turns into a replacement by itself. See decideRestart and checkDisk.
	RuleKeepDisk Rule = "keep the disk"
	// RuleRollback: a server stands by until its successor is up, and comes back if that fails. See decideHandover.
	RuleRollback Rule = "rollback"
	// RuleRoll: a set's servers go in turn, and no more are down than it allows. See planRolls.
	RuleRoll Rule = "roll"
	// RuleLocked: what a server or balancer needs goes after it, and one that is locked does not go. See orderRemovals and checkLock.
	RuleLocked Rule = "locked"
	// RuleProtection: a stack with deletionProtection loses no object. See checkProtection.
	RuleProtection Rule = "protection"
	// RuleBootOnce: what fails to come up is not made again from the same spec in one run, or soon after. See decideReplace.
	RuleBootOnce Rule = "boot once"
	// RuleAdoptedLoss: an adopted server stays while the cloud might delete more with it. See lossWith.
	RuleAdoptedLoss Rule = "adopted loss"
	// RuleClaims: a pool's member stays while a stack claims it. See checkClaims.
	RuleClaims Rule = "claims"
	// RuleAttached: what a stranger has attached is neither moved nor deleted. See checkHolders and strangersPort.
	RuleAttached Rule = "attached"
	// RuleInUse: the stack's own users go first, and anybody else's block a delete. See checkUsers and checkDraining.
	RuleInUse Rule = "in use"
	// RuleReview: a run that is given a reviewed plan takes no other step. See checkReview.
	RuleReview Rule = "review"
	// RuleCloudRefusal: what the cloud has refused is not sent again in the same run. See recall.
	RuleCloudRefusal Rule = "cloud's refusal"
)
