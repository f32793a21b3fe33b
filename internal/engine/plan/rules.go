package plan

// Rule names a safety rule. Each has its table in rules_test.go.
type Rule string

// The rules that stop a step, each with the function that holds it. Four more change what a step is, or stop a whole
// run: CheckStack (one manager, known marks, deletionProtection), judge and retainNeeds (orphans and retain),
// planRolls (a set's replacements go in turn), and AddressOrder (named addresses are taken first).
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
	// RuleBorrowing: only what is free and passes every check is claimed. See whyUnfit and whyLost.
	RuleBorrowing Rule = "borrowing"
	// RuleFixedFields: a field that cannot change is refused, and replaces nothing. See decideOwned.
	RuleFixedFields Rule = "fixed fields"
	// RuleConsent: what holds data and has run is replaced only with consent. See decideReplace.
	RuleConsent Rule = "consent"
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
	// RuleCloudRefusal: what the cloud has refused is not sent again in the same run. See recall.
	RuleCloudRefusal Rule = "cloud's refusal"
)
