package plan

// Rule names a safety rule. Each has its table in a rules_*test.go file.
type Rule string

// The rules that stop a step, each with the function that holds it. Others change what a step is, or stop a whole run:
// CheckStack (one manager, known marks, unreadable lists, deletionProtection), judge and retainNeeds (orphans and retain),
// addFormerKeys and findRenames (what is renamed keeps its resource), and AddressOrder (named addresses are taken first).
const (
	// RuleSpec: nothing is made from a spec that cannot be worked out. See stops in view.go.
	RuleSpec Rule = "spec"
	// RuleUnreadable: what could not be listed is not taken for absent. See Decide in decide.go.
	RuleUnreadable Rule = "unreadable"
	// RuleIdentity: what the cloud allows only once is not taken from a stranger. See decideCreate in decide.go.
	RuleIdentity Rule = "identity"
	// RuleDuplicates: of two resources with one mark, the second goes only if nothing can rely on it. See whyNotSpare in duplicates.go.
	RuleDuplicates Rule = "duplicates"
	// RuleAdoption: only what is free, healthy and as the spec says is adopted. See decideAdopting in adopt.go.
	RuleAdoption Rule = "adoption"
	// RuleBorrowing: only what is free and passes every check is claimed. See WhyUnfit and whyLost in borrow.go.
	RuleBorrowing Rule = "borrowing"
	// RuleFixedFields: a field that cannot change is refused, and replaces nothing. See decideOwned in decide.go.
	RuleFixedFields Rule = "fixed fields"
	// RuleConsent: what holds data and has run is replaced or restarted only with consent. See mayDisturb in replace.go.
	RuleConsent Rule = "consent"
	// RuleKeepDisk: a change that could keep the disk never turns into a replacement by itself. See decideRestart in replace.go and checkDisk in removal.go.
	RuleKeepDisk Rule = "keep the disk"
	// RuleRollback: a server stands by until its successor is up, and comes back if that fails. See decideHandover in handover.go.
	RuleRollback Rule = "rollback"
	// RuleRoll: a set's servers go in turn, and no more are down than it allows. See planRolls in roll.go.
	RuleRoll Rule = "roll"
	// RuleLocked: what a server or balancer needs goes after it, and one that is locked does not go. See orderRemovals and checkLock in needs.go.
	RuleLocked Rule = "locked"
	// RuleProtection: a stack with deletionProtection loses no object. See checkProtection in removal.go.
	RuleProtection Rule = "protection"
	// RuleBootOnce: what fails to come up is not made again from the same spec in one run, or soon after. See decideReplace in replace.go.
	RuleBootOnce Rule = "boot once"
	// RuleAdoptedLoss: an adopted server stays while the cloud might delete more with it. See lossWith in adopt.go.
	RuleAdoptedLoss Rule = "adopted loss"
	// RuleClaims: a pool's member stays while a stack claims it. See checkClaims in removal.go.
	RuleClaims Rule = "claims"
	// RuleAttached: what a stranger has attached is neither moved nor deleted. See decideUpdate in decide.go and checkHolders in removal.go.
	RuleAttached Rule = "attached"
	// RuleInUse: the stack's own users go first, and anybody else's block a delete. See checkUsers and checkDraining in removal.go.
	RuleInUse Rule = "in use"
	// RuleReview: a run that is given a reviewed plan takes no other step. See checkReview in review_check.go.
	RuleReview Rule = "review"
	// RuleCloudRefusal: what the cloud has refused is not sent again in the same run. See recall in history.go.
	RuleCloudRefusal Rule = "cloud's refusal"
)
